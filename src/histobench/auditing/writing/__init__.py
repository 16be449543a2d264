"""An audit for a terminal, a Markdown page, a spreadsheet or a referee report."""
