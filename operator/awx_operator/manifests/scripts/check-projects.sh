check_file projects.tar.gz
ln -s "$FOLDER/projects.tar.gz" /scratch/projects.tar.gz
: >/scratch/unread
