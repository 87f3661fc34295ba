"""Speech to timed lines, with faster-whisper."""

import logging
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper import WhisperModel, available_models, download_model
from huggingface_hub.errors import HfHubHTTPError
from numpy.typing import NDArray

from functions.capture.limits import RECORDING_SECONDS
from functions.capture.readers.extraction import Unreadable
from functions.capture.recordings.container import SAMPLE_RATE, decode_audio_to_bytes
from functions.capture.recordings.models import PartialTranscript
from functions.capture.recordings.transcript import SENTENCE_ENDS, Line
from shared.adapters import ollama
from shared.confinement.calls import iterate_confined
from shared.domain.models import one_line
from shared.errors import Unavailable
from shared.settings import settings

Samples = NDArray[np.float32]
_OnProgress = Callable[[float], None]
"""Called with the seconds that are done."""

# faster-whisper holds all that it is given in memory several times over.
_PIECE_SECONDS = 300
_CUT_WITHIN_SECONDS = 20
_LINE_SECONDS = 6
_PAUSE_SECONDS = 1
_MAX_OVERSHOOT_SECONDS = 1
_MODEL_FILES = ("model.bin", "tokenizer.json")

log = logging.getLogger(__name__)


def transcribe(
    path: Path, transcript: PartialTranscript, progress: _OnProgress, pause: Callable[[], None]
) -> None:
    """Add the rest of the speech to `transcript`, which can be resumed from any call of `pause`.

    The model is loaded only during this call, since Ollama needs the same GPU.
    """
    transcriber = _Transcriber(find_local_model() or _download_model(), transcript.language)
    for number, piece in enumerate(
        _split_at_pauses(_skip_seconds(_decode_confined(path), transcript.seconds))
    ):
        if transcript.seconds > RECORDING_SECONDS:  # A file need not say how long it is.
            return
        if number:
            pause()
        transcript.lines += transcriber.transcribe_samples(piece, transcript.seconds, progress)
        transcript.seconds += len(piece) / SAMPLE_RATE
        transcript.language = transcriber.language
        progress(transcript.seconds)


def _decode_confined(path: Path) -> Iterator[Samples]:
    return (np.frombuffer(part, np.float32) for part in iterate_confined(decode_audio_to_bytes, path))


class _GaplessWhisperModel(WhisperModel):  # type: ignore[misc]
    def add_word_timestamps(self, windows: list[list[dict[str, Any]]], *args: Any, **kwargs: Any) -> Any:
        """Keep a window's last word from ending long after the time that the decoder gave.

        faster-whisper goes on from the end of that word. The alignment can stretch it over speech that has not
        been decoded yet, which would then be left out.
        """
        decoded_ends = [(window[-1], window[-1]["end"]) for window in windows if window]
        result = super().add_word_timestamps(windows, *args, **kwargs)
        for segment, end in decoded_ends:
            if segment["words"] and (word := segment["words"][-1])["end"] > end + _MAX_OVERSHOOT_SECONDS:
                word["start"], word["end"], segment["end"] = min(word["start"], end), end, end
        return result


class _Transcriber:
    def __init__(self, folder: str, language: str | None) -> None:
        self.language = language
        self._folder = folder
        self._device = compute_device()
        self._model: Any = None

    def transcribe_samples(self, samples: Samples, start: float, progress: _OnProgress) -> list[Line]:
        try:
            return list(self._run_model(samples, start, progress))
        except (RuntimeError, ValueError) as error:
            if self._device == "cpu":
                raise
            # A missing cuBLAS or a full card shows only once the model runs.
            log.warning("Whisper goes on with the CPU, since CUDA failed: %s", error)
        self._device, self._model = "cpu", None
        return list(self._run_model(samples, start, progress))

    def _run_model(self, samples: Samples, start: float, progress: _OnProgress) -> Iterator[Line]:
        self._model = self._model or self._load_model()
        # Whisper invents words for silence and music, and then repeats whatever it has said before.
        segments, found = self._model.transcribe(
            samples,
            language=self.language,
            vad_filter=True,
            condition_on_previous_text=False,
            word_timestamps=True,
        )
        for segment in segments:
            self.language = found.language
            for words in _group_words_into_lines(segment.words):
                if text := one_line("".join(word.word for word in words)):
                    yield Line(start + float(words[0].start), text)
            progress(start + segment.end)

    def _load_model(self) -> Any:
        if self._device == "cuda":
            ollama.unload_gpu_models()
        try:
            return _GaplessWhisperModel(self._folder, device=self._device, compute_type="auto")
        except RuntimeError as error:
            if self._device == "cpu":
                raise _no_model_error(f"cannot be loaded: {error}") from error
            raise


def _group_words_into_lines(words: Iterable[Any]) -> list[list[Any]]:
    """Group a segment's words into short lines. A segment may last half a minute, which is too vague to cite."""
    runs: list[list[Any]] = []
    for word in words:
        last = runs[-1] if runs else None
        if (
            last
            and not last[-1].word.endswith(SENTENCE_ENDS)
            and word.start - last[-1].end < _PAUSE_SECONDS
            and word.start - last[0].start < _LINE_SECONDS * (0.5 if last[-1].word.endswith(",") else 1)
        ):
            last.append(word)
        else:
            runs.append([word])
    return runs


def _skip_seconds(parts: Iterable[Samples], seconds: float) -> Iterator[Samples]:
    skip = round(seconds * SAMPLE_RATE)
    for part in parts:
        if skip < len(part):
            yield part[skip:]
        skip = max(0, skip - len(part))


def _split_at_pauses(parts: Iterable[Samples]) -> Iterator[Samples]:
    pending: list[Samples] = []
    length = 0
    for part in parts:
        pending.append(part)
        length += len(part)
        if length >= _PIECE_SECONDS * SAMPLE_RATE:
            samples = np.concatenate(pending)
            cut = _quietest_sample_near_end(samples)
            yield samples[:cut]
            pending, length = [samples[cut:]], length - cut
    if length:
        yield np.concatenate(pending)


def _quietest_sample_near_end(samples: Samples) -> int:
    step = SAMPLE_RATE // 4
    tail = samples[-_CUT_WITHIN_SECONDS * SAMPLE_RATE :]
    quietest = int(np.abs(tail).reshape(-1, step).sum(axis=1).argmin())
    return len(samples) - len(tail) + quietest * step + step // 2


def compute_device() -> str:
    return "cuda" if ctranslate2.get_cuda_device_count() else "cpu"


def find_local_model() -> str | None:
    """Return the model's folder, or None if it is not downloaded yet."""
    name = settings().whisper_model
    if (folder := Path(name).expanduser()).is_dir():
        if missing := [file for file in _MODEL_FILES if not (folder / file).exists()]:
            raise _no_model_error(f"is a folder without {missing[0]}. It should hold a CTranslate2 model")
        return str(folder)
    if name not in available_models() and (name.count("/") != 1 or name.startswith(("/", ".", "~"))):
        raise _no_model_error(f"is neither a folder nor one of {', '.join(available_models())}")
    try:
        folder = Path(download_model(name, cache_dir=_model_cache_folder(), local_files_only=True))
    except OSError:
        return None
    return str(folder) if all((folder / file).exists() for file in _MODEL_FILES) else None


def _model_cache_folder() -> str:
    return str(settings().cache / "models" / "whisper")


def _download_model() -> str:
    log.info("Downloading the Whisper model %s", name := settings().whisper_model)
    try:
        return str(download_model(name, cache_dir=_model_cache_folder()))
    except Exception as error:  # The hub's client lets its transports' own errors through.
        reply = next((e.response for e in (error, error.__cause__) if isinstance(e, HfHubHTTPError)), None)
        if reply is not None and reply.status_code in (401, 403, 404):
            cause = f"could not be downloaded: the hub answered HTTP {reply.status_code}"
            raise _no_model_error(cause) from error
        cause = str(error.__cause__ or error).partition("\n")[0]
        raise Unavailable(
            f"The Whisper model “{name}” could not be downloaded ({cause}). Transcription waits until it can, "
            "or until VOID_WHISPER_MODEL names a folder that holds one."
        ) from error


def _no_model_error(cause: str) -> Unreadable:
    return Unreadable(
        f"The Whisper model “{settings().whisper_model}” {cause}. Set VOID_WHISPER_MODEL to another name, or to "
        "a model's folder, and capture this again.",
        code="no_model",
    )
