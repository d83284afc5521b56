"""What every view needs: the `View` record, the bundler, paging, and safe text output."""
