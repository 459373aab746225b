from blackspot.cli import main

main()
