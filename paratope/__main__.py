from paratope.cli import main

main()
