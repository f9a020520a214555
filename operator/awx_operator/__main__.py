from awx_operator.cli import main

main()
