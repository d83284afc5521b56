"""Speed and memory targets, as ratios measured in one run. docs/reference/performance.md has the method."""
