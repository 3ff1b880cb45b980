from expertshell.cli import main

main()
