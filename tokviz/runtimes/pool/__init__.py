"""A bounded pool of low-priority worker processes, which do the app's slow work.

    job = pool.submit(function, arguments, visitor="ann")    # `function` can call `report(share, text)`
    job.wait()
    job.result()

| file | job |
|---|---|
| scheduler.py | decides which job gets a worker, and starts and ends the workers |
| job.py | one call of a function, its state, and the visitors who wait for it |
| run.py | follows one job in one worker, and stops it |
| process.py | the server's end of the connection to one worker |
| worker.py | the script that a worker runs |
| messages.py | what both ends send, as pickles |
| progress.py | `report`, with which a job says how far it is |
"""
