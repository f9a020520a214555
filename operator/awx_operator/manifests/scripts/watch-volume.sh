# How full the folder's volume is, in steps of 5%. Below the threshold it is 0, so that growth is no news.
folder=$1 threshold=$2
listing=$(df -P "$folder") || exit
used=${listing%\%*}
used=${used##* }
echo $((used < threshold ? 0 : used / 5 * 5))
