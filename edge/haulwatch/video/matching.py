"""Whether two videos show the same moments, or one goes on where the other ends, by their signatures."""

from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.video.signature import LONGEST_STEP_S, STEP_S, Signature

# Over a long overlap, a poor copy's changes correlate by 0.85 and another stretch's by under 0.5. Over a short one,
# chance reaches 0.75. So many steps need this correlation.
PROOF_STEPS, PROOFS = (12, 25, 50), (0.82, 0.74, 0.66)
# Around one moment, over this many steps.
NEARBY_STEPS, AGREEMENT = 21, 0.7
# How alike two pictures are in the way that they differ from the usual scene, and from the moments around them.
SAME_SCENE, SAME_MOMENT = 0.6, 0.45
# The very same picture is more alike than the next one.
SAME_PICTURE = 0.88
# Where frames are at least SLOW_FRAME_S apart, changes are blurred over SLOW_BLUR of that.
SLOW_FRAME_S, SLOW_BLUR = 0.3, 0.7
# Each frequency is cut down to RHYTHM of what is usual in its band.
RHYTHM, RHYTHM_BANDS = 0.5, 8
# Added to each variance, in means of them all.
RIDGE = 0.3
MAX_PARTS = 100
KEY_EVERY_STEPS, KEY_REACH = 3, 3


@dataclass(frozen=True)
class Match:
    """`offset_s` is when the second video begins on the first one's clock. `shared_s` of movement show that."""

    offset_s: float
    shared_s: float = 0.0


def match(first: Signature, second: Signature) -> Match | None:
    if overlap := _overlap(*_comparable(first, second)):
        return overlap
    if (after_s := _seam(first, second)) is not None:
        return Match(after_s)
    return None if (before_s := _seam(second, first)) is None else Match(-before_s)


def offsets_of_parts(first: Signature, second: Signature) -> list[float]:
    """For a copy with no timestamps, in which what follows a hole has moved up. The earliest part's comes first."""
    ours, offsets_s = first.changes.astype(float), list[float]()
    steps = max(PROOF_STEPS[-1], len(second.changes) // MAX_PARTS)
    for start in range(0, len(second.changes), steps // 2):
        part = _overlap(ours, second.changes[start : start + steps].astype(float))
        if part and part.shared_s >= STEP_S * PROOF_STEPS[1]:
            offset_s = round(part.offset_s - start * STEP_S, 3)
            offsets_s += [offset_s] if all(abs(offset_s - known_s) > STEP_S for known_s in offsets_s) else []
    return offsets_s


def _comparable(first: Signature, second: Signature) -> tuple[np.ndarray, np.ndarray, float]:
    """Their changes, evened out alike, and how many times more steps proof takes if either has few frames."""
    both = [each.changes.astype(float) for each in (first, second)]
    frame_s = max(np.diff(each.opening_s).min(initial=LONGEST_STEP_S) for each in (first, second))
    is_slow = frame_s >= SLOW_FRAME_S
    ours, theirs = _without_rhythms([_blurred(each, SLOW_BLUR * frame_s) for each in both] if is_slow else both)
    # Shake has only two ways to change a picture, and those must not outweigh all that passes in it.
    variances, ways = np.linalg.eigh(ours.T @ ours + theirs.T @ theirs)
    evening = ways * np.sqrt(variances.mean() / (variances + RIDGE * variances.mean() + 1e-9))
    return ours @ evening, theirs @ evening, 2 * frame_s / SLOW_FRAME_S if is_slow else 1


def _blurred(changes: np.ndarray, blur_s: float) -> np.ndarray:
    """They are stored as roots."""
    whole = changes * np.linalg.norm(changes, axis=1, keepdims=True)
    mean = cv2.GaussianBlur(whole, (1, 0), 1, sigmaY=blur_s / STEP_S) * whole.any(1, keepdims=True)
    return mean / np.sqrt(np.linalg.norm(mean, axis=1, keepdims=True) + 1e-9)


def _without_rhythms(both: list[np.ndarray]) -> list[np.ndarray]:
    """An engine's shake and the vessel's roll go on all day, and would make any two stretches agree."""
    size = 1 << (2 * max(map(len, both))).bit_length()
    spectra = [np.fft.rfft(each, size, axis=0) for each in both]
    levels: np.ndarray = np.sqrt(np.sum([(np.abs(each) ** 2).sum(1) for each in spectra], axis=0))
    bands = np.array_split(levels, min(RHYTHM_BANDS, len(levels)))
    usual = np.interp(np.linspace(-0.5, len(bands) - 0.5, len(levels)), range(len(bands)), list(map(np.median, bands)))
    gains = np.minimum(RHYTHM * usual / (levels + 1e-9), 1)[:, None]
    evened = (np.fft.irfft(gains * each, size, axis=0) for each in spectra)
    return [new[: len(old)] * old.any(1, keepdims=True) for new, old in zip(evened, both, strict=True)]


def _overlap(first: np.ndarray, second: np.ndarray, slowness: float = 1) -> Match | None:
    """They must agree on the whole of what they would share, so a like moment is not enough."""
    size = 1 << (len(first) + len(second)).bit_length()

    def slid(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        spectrum = np.fft.rfft(ours, size, axis=0) * np.fft.rfft(theirs, size, axis=0).conj()
        return np.fft.irfft(spectrum.sum(1), size)

    ours, theirs = ((each**2).sum(1, keepdims=True) for each in (first, second))
    steps, energy = slid(ours > 0, theirs > 0), slid(ours, theirs > 0) * slid(ours > 0, theirs)
    correlations = slid(first, second) / np.sqrt(energy.clip(1))
    is_proven = correlations >= np.interp(steps / slowness, PROOF_STEPS, PROOFS, left=np.inf)
    if not is_proven.any():
        return None
    lag = int(np.where(is_proven, correlations * np.sqrt(steps.clip(0)), 0).argmax())
    before, best, after = correlations[[lag - 1, lag, (lag + 1) % size]]
    between = np.clip((after - before) / max(4 * best - 2 * (before + after), 1e-6), -0.5, 0.5)
    return Match(round(float(lag - size * (lag > len(first)) + between) * STEP_S, 3), float(steps[lag] * STEP_S))


def _seam(earlier: Signature, later: Signature) -> float | None:
    """When `later` begins, if one of its first pictures is the last of `earlier`, or the next after that."""
    _, amounts, ways = np.linalg.svd(np.vstack([earlier.habits, later.habits]).astype(np.float32), full_matrices=False)
    # The same point of a roll comes round again and again, so no habit may count for more than a middling one.
    excess = (1 - np.median(amounts) / (amounts + 1e-9)).clip(0)

    def likeness(background: np.ndarray) -> np.ndarray:
        rows = np.vstack([earlier.closing, later.opening]) - background
        rows -= rows.mean(1, keepdims=True)
        rows -= (rows @ ways.T * excess) @ ways
        rows /= np.linalg.norm(rows, axis=1, keepdims=True) + 1e-9
        return rows[1:] @ rows[0]

    usual = np.average([earlier.usual, later.usual], 0, [earlier.closing_s + STEP_S, later.closing_s + STEP_S])
    scene, moment = likeness(usual), likeness(later.opening.mean(0))
    best = int(scene.argmax()) if scene.max() >= SAME_PICTURE else 0
    if scene[best] < SAME_SCENE or moment[best] < SAME_MOMENT:
        return None
    step_s = later.opening_s[1] - later.opening_s[0] if best == 0 else 0
    return round(float(earlier.closing_s + step_s - later.opening_s[best]), 3)


def agreement(first: Signature, second: Signature, offset_s: float) -> np.ndarray:
    """For each step of the second, whether the first shows the same around then."""
    others, ours, slowness = _comparable(first, second)
    places, known = np.arange(len(ours)) + offset_s / STEP_S, np.arange(len(others))
    theirs = np.column_stack([np.interp(places, known, each, 0, 0) for each in others.T])
    steps = int(slowness * NEARBY_STEPS)
    ours *= theirs.any(1, keepdims=True)

    def nearby(values: np.ndarray) -> np.ndarray:
        return np.convolve(values.sum(1), np.ones(steps))[steps // 2 :][: len(values)]

    is_shared = (places > -2) & (places < len(known) + 1)
    return is_shared & (nearby(ours * theirs) > AGREEMENT * np.sqrt(nearby(ours**2) * nearby(theirs**2)))


def keys_of(signature: Signature) -> np.ndarray:
    """A uint16 for each step, of which a copy keeps about one in ten. 0 where nothing is known.

    Looking a video's keys up among every `KEY_EVERY_STEPS`-th of another's finds a copy without comparing the two.
    """
    signs = np.packbits(signature.changes > 0, axis=1)[:, 0].astype(np.uint16)
    return np.where(signs[KEY_REACH:] > 0, signs[:-KEY_REACH] << 8 | signs[KEY_REACH:], 0).astype("<u2")
