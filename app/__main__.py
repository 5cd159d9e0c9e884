from covertrace.cli.main import main

main()
