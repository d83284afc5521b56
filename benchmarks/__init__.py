"""Speed and memory targets, as ratios measured in one run. docs/performance.md has the method."""
