# The dump is sealed as it is written, so PostgreSQL's container needs rclone's program.
mkdir /scratch/lent
cp "$(command -v rclone)" /scratch/lent/
