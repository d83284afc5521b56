"""Every limit on input.

`python -m scripts.write_docs` writes docs/reference/limits.md from this file. A `#` comment starts a section
of that page. The `#:` comment above a constant, or the docstring of a function, describes the limit.
"""

# Files and the Hub

#: The size of a tokenizer file, a golden file, a text file or standard input.
MAX_FILE_BYTES = 100_000_000
#: The tokenizer files of one folder, zip or repository.
MAX_BUNDLE_FILES = 40
#: The size of those files together. Weights do not count, and only the header of a GGUF file does.
MAX_BUNDLE_BYTES = 200_000_000
#: The nesting of JSON. This is above the deepest Sequence that loads, and below Python's recursion limit.
MAX_JSON_DEPTH = 200
#: The nesting of `Sequence` components, as in the library.
MAX_SEQUENCE_NESTING = 63
#: The size of a GGUF file's header, which contains the tokenizer. The rest of the file may have any size.
MAX_GGUF_HEADER_BYTES = 64_000_000
#: The number of keys in a GGUF file's header.
MAX_GGUF_KEYS = 10_000
#: The number of items in all the arrays of a GGUF file's header, such as tokens, scores and merges.
MAX_GGUF_ITEMS = 4_000_000
#: The number of special tokens in a tekken.json.
MAX_TEKKEN_SPECIAL_TOKENS = 20_000
#: The wait for tiktoken to download an encoding that is not in its cache.
TIKTOKEN_DOWNLOAD_SECONDS = 20.0
#: The wait for the Hub's first answer.
HUB_ANSWER_SECONDS = 8.0


def hub_download_seconds(size_bytes: int) -> float:
    """Return the time allowed for one download."""
    return 60 + size_bytes / 50_000


# Encoding

#: The length of one replacement in a `Precompiled` character map.
MAX_CHARSMAP_REPLACEMENT_CHARS = 1_000
#: The number of ids that the stream of a decode trace keeps while it emits nothing.
MAX_STREAM_CONTEXT_IDS = 1_000
#: The length of text in which the changes of a round trip are traced to their steps at one time.
MAX_ROUND_TRIP_CHARS = 4_000
#: The length of a pattern.
MAX_PATTERN_CHARS = 100_000
#: The nesting of groups in a pattern.
MAX_PATTERN_NESTING = 64
#: The number of character classes in a pattern.
MAX_PATTERN_CLASSES = 1_000
#: The number of parts in a pattern after counted repeats are expanded. `a{3}` expands to `aaa`.
MAX_PATTERN_SIZE = 200_000


def max_pattern_seconds(input_chars: int, matches: int) -> float:
    """Return the CPU time allowed for one pattern search. Only the searching thread's time counts."""
    return 2 + input_chars / 500_000 + matches / 200_000


def max_pipeline_chars(input_chars: int) -> int:
    """Return the length to which a text may grow in the pipeline or the decoder.

    NFKD alone can turn one character into 33 bytes.
    """
    return 100_000 + 40 * input_chars


def max_padded_tokens(tokens: int) -> int:
    """Return the length allowed for an encoding after its template and padding are applied."""
    return 1_000_000 + 2 * tokens


def max_overflow_tokens(tokens: int) -> int:
    """Return the total length allowed for an encoding's overflow windows. The ids are always available."""
    return 2_000_000 + 10 * tokens


# Searches
# Times are CPU time. When a search for causes or counterexamples reaches its limit, it stops and returns
# what it has found.

#: The total text that the replays of one diagnosis encode.
MAX_DIAGNOSIS_CHARS = 16_000_000
#: The longest text on which every pair of causes is replayed. On a longer text, only causes that help at
#: the first difference are paired.
MAX_EXHAUSTIVE_DIAGNOSIS_CHARS = 1_500
#: The time to diagnose the failures of one golden file.
MAX_GOLDEN_DIAGNOSIS_SECONDS = 60.0
#: The time to search for a text on which two tokenizers differ.
MAX_COUNTEREXAMPLE_SECONDS = 20.0
#: The length of a differing text that a parity check still shortens.
MAX_PARITY_SHORTEN_CHARS = 20_000
#: The length of a vocabulary search query.
MAX_SEARCH_CHARS = 1_000
#: The time for a regex search of one vocabulary.
MAX_SEARCH_SECONDS = 3.0

# The real library, in a child process

#: The number of child processes that run at the same time.
MAX_CHILDREN = 4
#: The wait until another child process may start.
CHILD_QUEUE_SECONDS = 60.0
#: The time for a child process to start. transformers gets more, because it also downloads files.
CHILD_START_SECONDS = {"tokenizers": 30.0, "transformers": 180.0}
#: The time to install the requirements that `env` names.
ENVIRONMENT_BUILD_SECONDS = 600.0
#: The answers of transformers that are kept on disk. The least recently used answer is removed first.
MAX_DISK_CACHE_BYTES = 500_000_000


def child_seconds(input_chars: int) -> float:
    """Return the time allowed for loading one file or answering one batch."""
    return 10 + input_chars / 50_000


def child_memory_bytes(file_chars: int, text_chars: int) -> int:
    """Return the memory allowed for a child process. transformers gets twice this. Windows has no limit.

    `text_chars` is the most text that the child process has in memory at one time.
    """
    return 1_500_000_000 + 60 * file_chars + 1_000 * text_chars


def child_reply_bytes(message_bytes: int) -> int:
    """Return the size allowed for the reply to one message."""
    return 50_000_000 + 100 * message_bytes


# Chat templates

#: The length of a chat template.
MAX_TEMPLATE_CHARS = 300_000
#: The number of messages in one conversation.
MAX_CHAT_MESSAGES = 5_000
#: The length of one rendered conversation.
MAX_CHAT_CHARS = 2_000_000
#: The length, as JSON, of the messages that the sandbox receives at one time.
MAX_TEMPLATE_INPUT_CHARS = 80_000_000
#: The memory of one sandbox process. Windows has no limit.
MAX_TEMPLATE_MEMORY_BYTES = 600_000_000
#: The number of templates that run at the same time. They do not count as child processes of the library.
MAX_SANDBOXES = 8
#: The time to search for the chat causes of a mismatch.
MAX_CHAT_DIAGNOSIS_SECONDS = 20.0


def template_seconds(input_chars: int) -> float:
    """Return the CPU time allowed for compiling a template, or for rendering one batch of conversations."""
    return 2 + input_chars / 1_000_000


def template_wait_seconds(input_chars: int) -> float:
    """Return the wait for a sandbox process. It applies if the process cannot stop the template itself."""
    return 10 + input_chars / 200_000


def max_template_output_chars(input_chars: int) -> int:
    """Return the length allowed for the output of one batch of conversations."""
    return 2_000_000 + 10 * input_chars


# Corpora

#: The length of one record of CSV or JSON Lines. A line of a text file may have any length.
MAX_CORPUS_RECORD_CHARS = 10_000_000
#: The length of a corpus that is one JSON array or object. JSON Lines may have any length.
MAX_CORPUS_JSON_CHARS = 100_000_000
#: The longest text that is encoded whole. A longer text is encoded in parts.
MAX_CORPUS_PART_CHARS = 50_000
#: The number of corpus files that one visitor keeps in the app.
MAX_CORPUS_UPLOADS = 20
#: The total size of one visitor's corpus files.
MAX_CORPUS_UPLOAD_BYTES = 100_000_000
#: The length of one uploaded file after it is unpacked.
MAX_UNPACKED_CORPUS_CHARS = 300_000_000

# The app

#: The length of a text.
MAX_APP_TEXT_CHARS = 2_000_000
#: The length of one message of live typing. A larger edit is shown by a normal run of the page.
MAX_LIVE_MESSAGE_CHARS = 500_000
#: The number of one visitor's edits that live typing answers in a second. Faster keys are sent together.
MAX_LIVE_MESSAGES_PER_SECOND = 60
#: The size of a text on which BPE is trained.
MAX_TRAINING_BYTES = 2_000_000
#: The number of merges to train.
MAX_TRAINING_MERGES = 2_000
#: The number of tokens that What if can add.
MAX_WHAT_IF_TOKENS = 2_000
#: The CPU time to count what new tokens save. After it, the app shows the count so far.
MAX_APP_SAVINGS_SECONDS = 15.0
#: The length of a share link. Many servers and proxies refuse a longer address.
MAX_LINK_CHARS = 8_000
#: The size of a share link's data after it is unpacked.
MAX_LINK_BYTES = 200_000
#: The number of what-if edits in a share link.
MAX_LINK_EDITS = 100
#: The number of one visitor's own tokenizers. Above the limit, the oldest unused tokenizer is closed.
MAX_VISITOR_FILES = 16
#: The total size of one visitor's own tokenizers.
MAX_VISITOR_BYTES = 120_000_000
#: The number of replaced texts that Undo can bring back.
MAX_UNDO_STEPS = 10
#: The size of the files that a browser keeps for one tab. The page names the files that do not fit.
MAX_SAVED_FILE_BYTES = 100_000_000
#: The size of the texts and settings that a browser keeps for one tab, as JSON.
MAX_SAVED_SNAPSHOT_BYTES = 50_000_000
#: The number of tabs whose work a browser keeps. The tab that was used longest ago is dropped first.
MAX_SAVED_TABS = 20
#: The number of days for which a browser keeps the work of an unused tab.
MAX_SAVED_DAYS = 30

# Slow work in the app
# The app does slow work, such as a diagnosis or a count of a corpus, as jobs in worker processes. The command
# line and the Python API have none of these limits.

#: The number of workers. Long jobs get all but one of them.
MAX_WORKERS = 4
#: The number of workers that one visitor uses at the same time. Each browser tab counts as a visitor.
MAX_VISITOR_WORKERS = 2
#: The number of jobs that wait for a worker, for all visitors together. Another job is refused.
MAX_WAITING_JOBS = 200
#: The time after which a job counts as long.
QUICK_JOB_SECONDS = 5.0
#: The time for one job. The wait for a worker does not count.
MAX_JOB_SECONDS = 1_800.0
#: The time for a job to stop after it is cancelled. After that, its worker is killed.
JOB_STOP_SECONDS = 2.0
#: The time for which a job goes on after its visitor's connection has closed.
VISITOR_AWAY_SECONDS = 10.0
#: The memory of one worker. Windows has no limit.
MAX_WORKER_BYTES = 4_000_000_000
#: The memory that a worker may have used and still get another job. A larger worker is replaced.
MAX_KEPT_WORKER_BYTES = 600_000_000
#: The files whose tokenizers and tables a worker keeps for its next job.
MAX_KEPT_WORKER_FILES = 3
#: The time for a worker to start.
WORKER_START_SECONDS = 120.0
#: The time after which a worker without a job ends. One such worker stays.
WORKER_IDLE_SECONDS = 120.0
#: How far the priority of a worker is below the server's, as for `nice`. Windows does not lower it.
WORKER_NICENESS = 5


def server_pattern_seconds(input_chars: int, matches: int) -> float:
    """Return the CPU time for one pattern search in the server. A slower search moves to a worker."""
    return 0.05 + input_chars / 500_000 + matches / 200_000


# The server's memory
# These limits apply to estimated sizes, for all visitors together. Reaching one shows no message: the server
# drops something, and computes it again when it is needed.

#: Parsed tokenizers and their tables. The least recently used file is dropped first.
MAX_CACHE_BYTES = 1_000_000_000
#: Traces and other results. The results of the visitor who has been idle longest are dropped first.
MAX_RESULT_BYTES = 1_500_000_000
#: The words that models keep in their caches. This limit also applies in Python.
MAX_WORD_CACHE_BYTES = 100_000_000
