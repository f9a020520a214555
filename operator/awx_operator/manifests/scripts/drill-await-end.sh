until [ -e /drill/ended ]; do sleep 0.2; done
