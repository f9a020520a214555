# The operator takes the checked files by exec, and then ends this Job.
sleep 600 &
wait $!
refuse JobFailed "The operator did not fetch the backup's files within 10 minutes"
