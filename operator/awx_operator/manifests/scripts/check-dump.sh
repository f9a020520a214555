check_file tower.db
