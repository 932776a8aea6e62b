"""Perceptual linear prediction, from a mel bank's energies."""

import math

import torch

ORDER = 12


def equal_loudness(hertz: torch.Tensor) -> torch.Tensor:
    squared = hertz.square()
    return (squared / (squared + 1.6e5)).square() * (squared + 1.44e6) / (squared + 9.61e6)


def plp_cepstra(energies: torch.Tensor, coefficients: int) -> torch.Tensor:
    """[frames, bands] in; out [frames, coefficients], the cepstrum of an all-pole fit to their cube roots."""
    loudness = energies.T.pow(1 / 3)
    spectrum = torch.cat([loudness[:1], loudness, loudness[-1:]])  # from 0 Hz to the Nyquist frequency
    angles = torch.linspace(0, math.pi, len(spectrum), dtype=spectrum.dtype, device=spectrum.device)
    inverse_dft = torch.cos(torch.arange(ORDER + 1).to(angles)[:, None] * angles) / (len(spectrum) - 1)
    inverse_dft[:, [0, -1]] /= 2
    return all_pole_cepstrum(*levinson_durbin(inverse_dft @ spectrum), coefficients).T


def levinson_durbin(autocorrelation: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """[order + 1, frames] in; out the predictor [order, frames] and its error [frames]."""
    predictor, error = autocorrelation[:0], autocorrelation[0]
    for order in range(1, len(autocorrelation)):
        reflection = (autocorrelation[order] - (predictor * autocorrelation[1:order].flip(0)).sum(0)) / error
        predictor = torch.cat([predictor - reflection * predictor.flip(0), reflection[None]])
        error = error * (1 - reflection.square()).clamp(min=1e-5)
    return predictor, error


def all_pole_cepstrum(predictor: torch.Tensor, error: torch.Tensor, coefficients: int) -> torch.Tensor:
    """c₀ = log error, and cₙ = aₙ + Σₖ (k/n) cₖ aₙ₋ₖ."""
    cepstrum = [error.log()]
    for n in range(1, coefficients):
        terms = (k / n * cepstrum[k] * predictor[n - k - 1] for k in range(max(1, n - len(predictor)), n))
        cepstrum.append(sum(terms, predictor[n - 1] if n <= len(predictor) else torch.zeros_like(error)))
    return torch.stack(cepstrum)
