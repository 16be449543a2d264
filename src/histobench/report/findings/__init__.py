"""What the scores show, in sentences that claim no more than their intervals allow."""
