"""Calibrating from pictures of a chessboard: first waved about for the lens, then held still where the fish hang."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from haulwatch.detection.background import median_of
from haulwatch.errors import HaulwatchError
from haulwatch.formats.calibration import Calibration, Lens
from haulwatch.measuring import scene
from haulwatch.measuring.plane import in_the_plane, matrix_of

LEAST_POSES, MOST_POSES = 8, 40
# In squares: a board whose corners have moved less than STILL is held still, and NEW_POSE makes a new pose.
STILL, NEW_POSE = 0.15, 0.5
# As shares of the picture's width, of the focal length, and of a length.
MOST_RESIDUAL, MOST_FOCAL_ERROR, MOST_SCALE_ERROR = 0.001, 0.01, 0.02
# Between two poses, in degrees. Boards that all face one way cannot tell a long lens from a near board.
LEAST_TILT = 20
# The fuller lens model is taken only if it leaves this share of the residual or less.
WORTH_MORE_TERMS = 0.9
TRIALS = 12
_FINDING = cv2.CALIB_CB_ADAPTIVE_THRESH | cv2.CALIB_CB_NORMALIZE_IMAGE | cv2.CALIB_CB_FAST_CHECK
_ALL_TERMS = cv2.CALIB_FIX_ASPECT_RATIO
_FEW_TERMS = _ALL_TERMS | cv2.CALIB_FIX_K3 | cv2.CALIB_ZERO_TANGENT_DIST


@dataclass(frozen=True)
class Board:
    """It has so many inner corners each way."""

    corners: tuple[int, int]
    square_cm: float

    @property
    def points_cm(self) -> np.ndarray:
        """(N, 3), in the order in which they are found."""
        grid = np.mgrid[: self.corners[0], : self.corners[1], :1].T.reshape(-1, 3)
        return (self.square_cm * grid).astype(np.float32)

    def square_px(self, found: np.ndarray) -> float:
        """The shortest side of any."""
        grid = found.reshape(*self.corners[::-1], 2)
        return min(float(np.linalg.norm(np.diff(grid, axis=way), axis=2).min()) for way in (0, 1))

    def found_in(self, picture: np.ndarray) -> np.ndarray | None:
        """(N, 2) pixels."""
        grey = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        is_whole, rough = cv2.findChessboardCorners(grey, self.corners, flags=_FINDING)
        if not is_whole:
            return None
        reach = int(np.clip(0.4 * self.square_px(rough), 2, 11))
        until = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 0.01)
        return cv2.cornerSubPix(grey, rough, (reach, reach), (-1, -1), until).reshape(-1, 2)

    def moved(self, before: np.ndarray, after: np.ndarray) -> float:
        """In squares. It may be found from either end."""
        return min(float(np.abs(after - each).max()) for each in (before, before[::-1])) / self.square_px(before)


@dataclass(frozen=True)
class Fitted:
    """docs/lengths.md says what each of the `figures` means."""

    calibration: Calibration
    figures: dict[str, float]


def calibrate(pictures: Iterable[np.ndarray], board: Board, is_a_clip: bool) -> Fitted:
    """`pictures` are RGB, of one size. Of photographs, the last has the board where the fish hang."""
    found, thumbnails, size = list[np.ndarray | None](), list[np.ndarray](), (0, 0)
    for picture in pictures:
        found.append(board.found_in(picture))
        thumbnails.append(cv2.resize(picture, np.multiply(scene.SIZE, 2).tolist(), interpolation=cv2.INTER_AREA))
        size = picture.shape[1::-1]
    seen = [each for each in found if each is not None]
    poses = _poses(seen, board, len(found))
    if not is_a_clip and found[-1] is None:
        raise HaulwatchError("the last photograph must show the whole board, held where the fish hang", 1)
    held = _held_still(seen, board) if is_a_clip else seen[-1]
    plain, full = (_fit(poses, board, size, terms) for terms in (_FEW_TERMS, _ALL_TERMS))
    fit = full if full.residual_px <= WORTH_MORE_TERMS * plain.residual_px else plain
    calibration, distance_cm = _with_a_plane(fit.lens, held, board, size)
    _require_a_sound_lens(fit, size)
    if (error := _scale_error(fit, calibration, poses, held, board)) > MOST_SCALE_ERROR:
        raise HaulwatchError(
            f"lengths would be {error:.1%} out from the calibration alone. Use a larger board, show it in every part "
            "of the picture, and hold it where the fish hang",
            1,
        )
    # The board is in another place in each pose, so it leaves no trace in their median.
    without_the_board = median_of(
        [e for e, corners in zip(thumbnails, found, strict=True) if _is_among(corners, poses)]
    )
    more = {"scale_error": round(error, 5), "scene": scene.as_text(scene.edges_of(without_the_board))}
    figures = {
        "pictures": len(found),
        "poses": len(poses),
        "focal_px": round(fit.lens.focal_px, 1),
        "focal_error": round(fit.focal_error, 5),
        "residual_px": round(fit.residual_px, 2),
        "scale_error": round(error, 5),
        "distance_cm": round(distance_cm, 1),
    }
    return Fitted(calibration.model_copy(update=more), figures)


def _is_among(corners: np.ndarray | None, poses: Sequence[np.ndarray]) -> bool:
    return any(corners is each for each in poses)


def _poses(seen: Sequence[np.ndarray], board: Board, pictures: int) -> list[np.ndarray]:
    poses: list[np.ndarray] = []
    for corners in seen:
        if all(board.moved(each, corners) >= NEW_POSE for each in poses):
            poses.append(corners)
    if not poses:
        raise HaulwatchError(
            f"no board of {board.corners[0]}x{board.corners[1]} inner corners is in any of {pictures} pictures. "
            "Count the points where four squares meet, not the squares. Keep the whole board in view",
            1,
        )
    if len(poses) < LEAST_POSES:
        raise HaulwatchError(
            f"the board is whole in only {len(poses)} different places, where {LEAST_POSES} is the least. "
            "Move it slowly to each corner of the picture, and tilt it each way",
            1,
        )
    return poses[:: -(-len(poses) // MOST_POSES)]


def _held_still(seen: Sequence[np.ndarray], board: Board) -> np.ndarray:
    """The last such pose. It may be carried off again before the clip ends."""
    for end in range(len(seen) - 1, max(1, len(seen) // 2), -1):
        if all(board.moved(seen[end], seen[end - back]) <= STILL for back in (1, 2)):
            return seen[end - 1]
    raise HaulwatchError("the board is not held still at the end. Hold it for three seconds where the fish hang", 1)


@dataclass(frozen=True)
class _Fit:
    lens: Lens
    terms: int
    residual_px: float
    focal_error: float
    tilt_degrees: float


def _fit(poses: Sequence[np.ndarray], board: Board, size: tuple[int, int], terms: int) -> _Fit:
    residual_px, matrix, distortion, turns, _, errors, *_ = cv2.calibrateCameraExtended(
        [board.points_cm] * len(poses), poses, size, np.eye(3), np.zeros(5), flags=terms
    )
    normals = np.array([cv2.Rodrigues(each)[0][:, 2] for each in turns])
    terms_found = {"focal_px": matrix[1, 1], "centre_px": matrix[:2, 2], "distortion": distortion.ravel()}
    lens = Lens.model_validate({name: np.asarray(value).tolist() for name, value in terms_found.items()})
    tilt = np.degrees(np.arccos(np.abs(normals @ normals.T).min().clip(max=1)))
    return _Fit(lens, terms, residual_px, float(errors.ravel()[1] / matrix[1, 1]), float(tilt))


def _require_a_sound_lens(fit: _Fit, size: tuple[int, int]) -> None:
    if not fit.residual_px <= MOST_RESIDUAL * max(size):
        raise HaulwatchError(
            f"the corners lie {fit.residual_px:.1f} px from where any lens would put them. Glue the board to something "
            "flat, check that its squares are square, move it slowly, and do not zoom",
            1,
        )
    if fit.tilt_degrees < LEAST_TILT or not fit.focal_error <= MOST_FOCAL_ERROR:
        raise HaulwatchError("the lens cannot be told from these poses. Tilt the board 30 degrees or more each way", 1)


def _with_a_plane(lens: Lens, held: np.ndarray, board: Board, size: tuple[int, int]) -> tuple[Calibration, float]:
    matrix = matrix_of(lens)
    _, turn, shift = cv2.solvePnP(board.points_cm, held, matrix, np.array(lens.distortion))
    pose = np.column_stack([cv2.Rodrigues(turn)[0][:, :2], shift])
    to_plane = np.linalg.inv(matrix @ pose)
    calibration = Calibration(
        method="board",
        width_px=size[0],
        height_px=size[1],
        lens=lens,
        to_plane=(to_plane / to_plane[2, 2]).tolist(),
        scale_error=0,
    )
    return calibration, float(np.linalg.norm(pose @ [*board.points_cm.mean(0)[:2], 1]))


def _scale_error(
    fit: _Fit, calibration: Calibration, poses: Sequence[np.ndarray], held: np.ndarray, board: Board
) -> float:
    """How much short lines in the middle of the picture vary, as the poses are drawn again and shaken."""
    rng, size = np.random.default_rng(0), (calibration.width_px, calibration.height_px)
    starts = np.mgrid[0.25:0.76:0.25, 0.25:0.76:0.25].reshape(2, -1).T

    def lengths(given: Calibration) -> np.ndarray:
        origins = in_the_plane(starts, given)
        return np.array([np.hypot(*(in_the_plane(starts + step, given) - origins).T) for step in 0.05 * np.eye(2)])

    shares = []
    for _ in range(TRIALS):
        lens = _fit([poses[n] for n in rng.choice(len(poses), len(poses)).tolist()], board, size, fit.terms).lens
        shaken = held + rng.normal(0, fit.residual_px, held.shape).astype(np.float32)
        shares.append(lengths(_with_a_plane(lens, shaken, board, size)[0]) / lengths(calibration) - 1)
    return float(np.sqrt(np.mean(np.square(shares))))
