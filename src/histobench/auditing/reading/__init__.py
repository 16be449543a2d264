"""The tables of results in what a reviewer holds, as claims."""
