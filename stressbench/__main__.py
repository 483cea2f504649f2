from stressbench.cli import main

main()
