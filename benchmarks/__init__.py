"""Speed, as ratios beside a peer."""
