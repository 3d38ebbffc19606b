"""A call's data as rows, in three steps: open it, bind the settings to its columns, and read those."""
