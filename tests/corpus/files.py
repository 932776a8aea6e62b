"""Small files for the tests."""

from fractions import Fraction

import av
import numpy as np
import soundfile


def tone(seconds, rate=16_000, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(round(seconds * rate)) / rate)


def put(path, content, rate=16_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    else:
        soundfile.write(path, content, rate, format="NIST" if path.suffix == ".sph" else None)
    return path


def film(path, samples, rate, codec, video=None, delay=0.0, options=None):
    """Its sound starts `delay` seconds after its pictures."""
    with av.open(str(path), "w", options=options) as container:
        pictures = container.add_stream(video, rate=1, width=32, height=32) if video else None
        sound = container.add_stream(codec, rate=rate, layout="stereo", bit_rate=128_000) if codec else None
        for second in range(-(-len(samples) // rate)):
            if pictures:
                container.mux(pictures.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))))
            if sound:
                piece = np.tile(samples[second * rate :][:rate].astype(np.float32), (2, 1))
                frame = av.AudioFrame.from_ndarray(piece, "fltp", "stereo")
                frame.rate, frame.time_base, frame.pts = rate, Fraction(1, rate), round((second + delay) * rate)
                container.mux(sound.encode(frame))
        for stream in filter(None, (pictures, sound)):
            container.mux(stream.encode())
    return path
