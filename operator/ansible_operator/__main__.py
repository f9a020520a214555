from ansible_operator.cli import main

main()
