from adgraph.cli import main

main()
