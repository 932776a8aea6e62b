"""The sound track of a video or other container, through FFmpeg's libraries."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
import numpy as np

from tedasr.errors import AudioError

# A file is opened as one of these or not at all: a playlist would have FFmpeg read other files and hosts.
FORMATS = "mov,matroska,avi,asf,aac,flv,mpeg,mpegts,ogg,mp3,wav,flac,ac3,amr"
MOST_DAMAGED = 50  # packets in a row, which is about a second
RUN_UP = 1.0  # seconds that a decoder gets to settle after a seek
JITTER = 0.05  # seconds; time stamps nearer than this to where the last frame ended are only rounded


class Track:
    """As much of `soundfile.SoundFile` as we use. Times are a player's, so that they fit the subtitles."""

    def __init__(self, container: av.container.InputContainer, stream: av.AudioStream) -> None:
        self._container, self._stream = container, stream
        self._origin = (container.start_time or 0) / av.time_base
        self.samplerate, self.channels = stream.rate, stream.channels
        self._pieces, self._position = self._decoded(), 0
        self._piece = (0, np.zeros((0, self.channels), np.float32))

    @property
    def frames(self) -> int:
        """From the last packet, because headers are often absent or wrong."""
        end = self._end_after(max((self._container.duration or 0) / av.time_base - 10, 0)) or self._end_after(0)
        self._jump(self._position / self.samplerate)
        return max(round((end - self._origin) * self.samplerate), 0)

    def tell(self) -> int:
        return self._position

    def seek(self, frame: int) -> None:
        if not 0 <= frame - self._position < 10 * self.samplerate:
            self._jump(frame / self.samplerate)
        self._position = frame

    def read(self, frames: int, dtype: str, always_2d: bool) -> np.ndarray:
        """Gaps in the track are silent."""
        samples, start = np.zeros((frames, self.channels), dtype), self._position
        self._position += frames
        while True:
            at, piece = self._piece
            first, end = max(at, start), min(at + len(piece), self._position)
            if first < end:
                samples[first - start : end - start] = piece[first - at : end - at]
            if at + len(piece) >= self._position or not (following := next(self._pieces, None)):
                return samples
            self._piece = following

    def _jump(self, seconds: float) -> None:
        self._container.seek(int((self._origin + max(seconds - RUN_UP, 0)) * av.time_base))
        self._pieces, self._piece = self._decoded(), (0, self._piece[1][:0])

    def _end_after(self, seconds: float) -> float:
        self._jump(seconds)
        packets = self._container.demux(self._stream)
        ends = ((each.pts + (each.duration or 0)) * each.time_base for each in packets if each.pts is not None)
        return float(max(ends, default=0))

    def _frames(self) -> Iterator[av.AudioFrame]:
        """As a player does, it passes over a few damaged packets. A seek may land within one, too."""
        damaged = 0
        for packet in self._container.demux(self._stream):
            try:
                frames, damaged = packet.decode(), 0
            except av.FFmpegError:
                if (damaged := damaged + 1) > MOST_DAMAGED:
                    raise
            else:
                yield from frames

    def _decoded(self) -> Iterator[tuple[int, np.ndarray]]:
        """Each frame's place and its samples [n, channels]."""
        expected, form, converter = None, None, av.AudioResampler()
        for frame in self._frames():
            if form != (form := (frame.format.name, frame.layout.name, frame.rate)):  # a broadcast may change them
                converter = av.AudioResampler("fltp", self._stream.layout, self.samplerate)
            stamped = (expected or 0) if frame.time is None else round((frame.time - self._origin) * self.samplerate)
            if expected is None or abs(stamped - expected) > JITTER * self.samplerate:
                expected = stamped
            for converted in converter.resample(frame):
                yield expected, converted.to_ndarray().T
                expected += converted.samples


@contextmanager
def opened_track(path: Path) -> Iterator[Track]:
    try:
        options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
        with av.open(str(path.absolute()), options=options, metadata_errors="ignore") as container:
            if not (streams := [stream for stream in container.streams.audio if stream.codec_context and stream.rate]):
                raise AudioError(path, "has no sound track. Replace or remove it.")
            yield Track(container, max(streams, key=lambda stream: av.stream.Disposition.default in stream.disposition))
    except av.FFmpegError as error:
        raise AudioError(path, f"cannot be read as audio or video ({error.strerror}). Export it again.") from None
