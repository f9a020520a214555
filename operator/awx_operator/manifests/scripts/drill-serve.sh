use_scratch_server /data/server /drill/sockets
start_scratch_server
touch /drill/serving
