# However this container ends, its neighbours follow.
trap 'show_progress; touch /drill/ended' EXIT
