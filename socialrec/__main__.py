from socialrec.cli import main

main()
