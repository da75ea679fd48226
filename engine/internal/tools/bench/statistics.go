package bench

import "math"

// z is the normal distribution's bound for 95%.
const z = 1.96

// wilson returns the 95% score interval of a share, which stays sound for few trials and for shares near 0 or 1.
func wilson(successes, trials int) [2]float64 {
	if trials == 0 {
		return [2]float64{0, 1}
	}
	n, share := float64(trials), float64(successes)/float64(trials)
	centre := share + z*z/(2*n)
	spread := z * math.Sqrt(share*(1-share)/n+z*z/(4*n*n))
	bound := func(x float64) float64 { return math.Abs(math.Round(1000*x/(1+z*z/n)) / 1000) }
	return [2]float64{bound(centre - spread), bound(centre + spread)}
}

// meanInterval returns the 95% interval of the mean of costs or times. It is Student's, on a scale of logarithms,
// since such values have a long upper tail and are never negative. It is nil without two values, or if all are zero.
func meanInterval(values []float64) *[2]float64 {
	mean, margin := meanOf(values)
	if len(values) < 2 || mean == 0 {
		return nil
	}
	return &[2]float64{rounded(mean / math.Exp(margin)), rounded(mean * math.Exp(margin))}
}

// perSuccessInterval returns the 95% interval of the sum of some values over the number of successes. That is
// a mean over a share, and their margins add like independent errors.
func perSuccessInterval(values []float64, successes int) *[2]float64 {
	mean, margin := meanOf(values)
	if len(values) < 2 || mean == 0 {
		return nil
	}
	share := float64(successes) / float64(len(values))
	bounds := wilson(successes, len(values))
	down := math.Hypot(margin, math.Log(bounds[1]/share))
	up := math.Hypot(margin, math.Log(share/bounds[0]))
	return &[2]float64{rounded(mean / share / math.Exp(down)), rounded(mean / share * math.Exp(up))}
}

// meanOf returns the mean, and its 95% margin as a share of it.
func meanOf(values []float64) (mean, margin float64) {
	n := float64(len(values))
	for _, value := range values {
		mean += value / n
	}
	var squares float64
	for _, value := range values {
		squares += (value - mean) * (value - mean)
	}
	return mean, student(n-1) * math.Sqrt(squares/(n-1)/n) / mean
}

// student returns the bound for 95% of Student's distribution. From two degrees of freedom on, the fitted
// curve is within 1% of it.
func student(degrees float64) float64 {
	if degrees < 2 {
		return 12.71
	}
	return z + (2.4+(2.5+4.1/degrees)/degrees)/degrees
}

func rounded(x float64) float64 { return math.Round(x*1e8) / 1e8 }

// signTest returns the chance of so few wins, or fewer, for either of two equal sides.
func signTest(wins, losses int) float64 {
	n := wins + losses
	term, tail := math.Pow(0.5, float64(n)), 0.0
	for k := range wins + 1 {
		tail += term
		term *= float64(n-k) / float64(k+1)
	}
	return 2 * tail
}
