from impact_review.cli import main

main()
