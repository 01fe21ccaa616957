"""The deployable worker. It is the same as `impact-review worker`."""

from impact_review.cli import main

if __name__ == "__main__":
    main(["worker"])
