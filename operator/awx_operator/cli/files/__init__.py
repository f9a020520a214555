"""Reading and checking the files that users give with `-f`."""
