redis-server /files/redis.conf --dir /tmp --save '' &
