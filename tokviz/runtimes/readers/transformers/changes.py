"""Lists what transformers changed in a tokenizer.json, and which file or class caused each change."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from tokviz.engine.config.component import Component
from tokviz.engine.config.stages import STAGES, Stage
from tokviz.engine.explain.base import listed
from tokviz.engine.settings import Setting, offset_trimming, setting_of, template
from tokviz.engine.tokenizer import Tokenizer
from tokviz.errors import counted, quote
from tokviz.formats.json.patch import Edit, put
from tokviz.formats.sources.model_files import is_vocabulary
from tokviz.formats.sources.model_info import Change, config_file
from tokviz.runtimes.readers.transformers.ask import Answer
from tokviz.runtimes.readers.transformers.decoding import CLEAN_UP, later_steps
from tokviz.runtimes.readers.transformers.files import CONFIG, Folder
from tokviz.runtimes.readers.transformers.overrides import TOKEN_FLAGS, file_tokenizer, find_overrides


def changes_of(built: Tokenizer, answer: Answer, folder: Folder) -> tuple[Change, ...]:
    """Return the changes that turn the folder's tokenizer.json into `built`, in the order of the stages."""
    file = file_tokenizer(folder.bundle) if answer.pipeline and built.model.type != "Untraced" else None
    if file is None:
        sources = ", ".join(name for name in sorted(folder.bundle.files) if is_vocabulary(name))
        sentence = f"transformers builds every step itself{f', from {sources}' if sources else ''}."
        return (Change("model", sentence, _class_cause(answer, folder)),)
    return tuple(_Comparison(file, built, answer, folder).changes())


def _class_cause(answer: Answer, folder: Folder) -> str:
    """Return a phrase that names the transformers class, and the config entry that chose it."""
    name, model = answer.class_name, config_file(folder.bundle, "config.json")
    if folder.guessed_class:
        return f"the class {name}, which tokviz guessed"
    stated = str(config_file(folder.bundle, CONFIG).get("tokenizer_class"))
    if stated.removesuffix("Fast") == name.removesuffix("Fast"):
        return f"the class {name}, named by tokenizer_class in {CONFIG}"
    if model.get("model_type"):
        return f"the class {name}, chosen for model_type {quote(model['model_type'])} in config.json"
    return f"the class {name}"


class _Comparison:
    """Compares a model's tokenizer.json with the pipeline that transformers built from it."""

    def __init__(self, file: Tokenizer, built: Tokenizer, answer: Answer, folder: Folder) -> None:
        self.file, self.built, self.answer = file, built, answer
        self.by_class = _class_cause(answer, folder)
        self.causes = {override.target: override.place for override in find_overrides(folder.bundle, file)}

    def changes(self) -> Iterator[Change]:
        old, new = self.file.parts, self.built.parts
        yield from self._added_tokens()
        yield from self._steps("normalizer", old.normalizers, new.normalizers)
        yield from self._steps("pre_tokenizer", old.pre_tokenizers, new.pre_tokenizers)
        yield from self._model()
        for stage in ("truncation", "padding"):
            if self.file.config.get(stage) is not None:
                sentence = f"transformers turns the file's {stage} off."
                yield Change(stage, sentence, f"a call without the option `{stage}`", self._replacing(stage))
        yield from self._template()
        yield from self._decoder()

    def _replacing(self, stage: str) -> tuple[Edit, ...]:
        return (put((stage,), self.built.config.get(stage)).with_old_value(self.file.config),)

    def _change(self, stage: Stage, action: str, option: str = "?") -> Change:
        cause = self.causes.get((stage, option), self.by_class)
        return Change(stage, f"transformers {action}.", cause, self._replacing(stage))

    def _steps(self, stage: Stage, old: Sequence[Component], new: Sequence[Component]) -> Iterator[Change]:
        before, after = list(map(setting_of, old)), list(map(setting_of, new))
        names, label = ([step.type for step in steps] for steps in (before, after)), STAGES[stage].label
        for action, a, b, c, d in SequenceMatcher(None, next(names), next(names)).get_opcodes():
            if action == "equal":
                for pair in zip(before[a:b], after[c:d], strict=True):
                    yield from self._options(stage, *pair)
            elif action == "delete":
                yield self._change(stage, f"drops the {_named(before[a:b])} from the {label}")
            elif action == "insert":
                yield self._change(stage, f"adds the {_named(after[c:d])} to the {label}")
            else:
                yield self._change(
                    stage, f"replaces the {label}'s {_named(before[a:b])} by the {_named(after[c:d])}"
                )

    def _options(self, stage: Stage, old: Setting, new: Setting) -> Iterator[Change]:
        changed = [name for name, value in new.options.items() if value != old.options.get(name)]
        if "lowercase" in changed and (stage, "strip_accents") not in self.causes:
            self.causes[stage, "strip_accents"] = self.causes.get((stage, "lowercase"), self.by_class)
        for name in changed:
            values = f"from {quote(old.options.get(name))} to {quote(new.options[name])}"
            yield self._change(
                stage, f"changes {name} of the {new.type} {STAGES[stage].label} {values}", name
            )

    def _model(self) -> Iterator[Change]:
        old, new = self.file.model, self.built.model
        if old.type != new.type:
            yield self._change("model", f"replaces the {old.type} model by a {new.type} model")
            return
        yield from self._options("model", setting_of(old), setting_of(new))
        if differing := old.vocabulary.ids.items() ^ new.vocabulary.ids.items():
            tokens = sorted({token for token, _ in differing})
            yield self._change("model", f"changes the vocabulary at {listed(tokens)}")

    def _added_tokens(self) -> Iterator[Change]:
        old, new = ({t.content: t for t in tok.added.by_id.values()} for tok in (self.file, self.built))
        groups: dict[tuple[str, str], list[str]] = {}
        for content in {**old, **new}:
            if content not in new:
                actions = ["drops {}"]
            elif content not in old:
                is_known = self.file.token_to_id(content) is not None
                actions = ["makes {} of the vocabulary" if is_known else "creates {}"]
            else:
                flags = [f for f in TOKEN_FLAGS if getattr(old[content], f) != getattr(new[content], f)]
                actions = [f"sets {f} to {quote(getattr(new[content], f))} for {{}}" for f in flags]
            place = self.causes.get(("added_tokens", content), "")
            cause = f"added_tokens_decoder in {CONFIG}" if place.startswith("added_tokens_decoder") else place
            for action in actions:
                groups.setdefault((action, cause or self.by_class), []).append(content)
        for (action, cause), contents in groups.items():
            sentence = (
                f"transformers {action.format(counted(len(contents), 'added token'))}: {listed(contents)}."
            )
            yield Change("added_tokens", sentence, cause, self._replacing("added_tokens"))
        if self.answer.splits_special_tokens:
            sentence = "transformers treats special tokens in the text as ordinary text."
            yield Change("added_tokens", sentence, f"split_special_tokens in {CONFIG}")

    def _template(self) -> Iterator[Change]:
        for is_pair in (False, True):
            old, new = (template(tok, is_pair=is_pair) for tok in (self.file, self.built))
            if old != new:
                sides = zip(
                    ("add_bos_token", "add_eos_token"), old.split("$A"), new.split("$A"), strict=False
                )
                option = next((key for key, a, b in sides if a != b and not is_pair), "?")
                action = f"changes the template of {'a pair' if is_pair else 'a text'} from {old} to {new}"
                yield self._change("post_processor", action, option)
                break
        if (trimming := offset_trimming(self.built)) != offset_trimming(self.file):
            yield self._change(
                "post_processor", f"changes the post-processor, so spaces in offsets are {trimming}"
            )

    def _decoder(self) -> Iterator[Change]:
        steps, later = self.built.parts.decoders, later_steps(self.answer)
        if any(step.private for step in steps):
            yield self._change("decoder", "decodes with Python code of its own")
            return
        own = self.built.with_config({**self.built.config, "decoder": self.answer.backend["decoder"]})
        yield from self._steps("decoder", self.file.parts.decoders, own.parts.decoders)
        if any(step not in CLEAN_UP for step in later):
            yield self._change("decoder", "removes markers from the decoded text, in the last Replace steps")
        if self.answer.cleans_up_spaces:
            sentence = (
                "transformers removes spaces before punctuation in the decoded text, in three Replace steps."
            )
            yield Change(
                "decoder", sentence, "the option clean_up_tokenization_spaces", self._replacing("decoder")
            )


def _named(steps: Sequence[Setting]) -> str:
    """Return the steps' types as a phrase: `"Digits step"` or `"NFC and Lowercase steps"`."""
    *rest, last = (step.type for step in steps)
    return f"{', '.join(rest)} and {last} steps" if rest else f"{last} step"
