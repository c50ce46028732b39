#include "stats/student.h"

#include <math.h>

#define PRECISION 1e-10
enum {
	MAX_TERMS = 2000,
	MAX_STEPS = 100
};

/* The regularised incomplete beta function by its continued fraction, which is quick for x below the mean. */
static double lower_beta(double a, double b, double x)
{
	int sign = 0;
	double log_beta = lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
	double numerators = 1;
	double denominators = 0;
	double fraction = 1;
	for (int term = 1; term <= MAX_TERMS; term++) {
		double m = floor(term / 2.0);
		double coefficient = m * (b - m) * x / ((a + term - 1) * (a + term));
		if (term % 2 == 1)
			coefficient = -(a + m) * (a + b + m) * x / ((a + term - 1) * (a + term));
		numerators = 1 + coefficient / numerators;
		denominators = 1 / (1 + coefficient * denominators);
		fraction *= numerators * denominators;
		if (fabs(numerators * denominators - 1) < PRECISION)
			break;
	}
	return exp(a * log(x) + b * log1p(-x) - log_beta) / (a * fraction);
}

static double student_tails(double t, double freedom)
{
	double a = freedom / 2;
	double x = freedom / (freedom + t * t);
	if (x < (a + 1) / (a + 2.5))
		return lower_beta(a, 0.5, x);
	return 1 - lower_beta(0.5, a, t * t / (freedom + t * t));
}

static double student_density(double t, double freedom)
{
	int sign = 0;
	double log_scale = lgamma_r((freedom + 1) / 2, &sign) - lgamma_r(freedom / 2, &sign);
	return exp(log_scale - (freedom + 1) / 2 * log1p(t * t / freedom)) / sqrt(freedom * M_PI);
}

/* Newton's method on the logarithm of the tails, which is concave, from a start above the answer. */
double normal_quantile(double level)
{
	double z = sqrt(-2 * log(level));
	for (int step = 0; step < MAX_STEPS && isfinite(z); step++) {
		double tails = erfc(z / M_SQRT2);
		double change = log(tails / level) * tails / (sqrt(2 / M_PI) * exp(-z * z / 2));
		z += change;
		if (fabs(change) < PRECISION)
			break;
	}
	return z;
}

/* Likewise, but against the logarithm of t, in which heavy tails are nearly a straight line. */
double student_quantile(double level, size_t freedom)
{
	if (freedom == 0 || !(level > 0))
		return INFINITY;
	double t = normal_quantile(level);
	for (int step = 0; step < MAX_STEPS; step++) {
		double tails = student_tails(t, (double)freedom);
		double change = log(tails / level) * tails / (2 * t * student_density(t, (double)freedom));
		t *= exp(change);
		if (fabs(change) < sqrt(PRECISION))
			break;
	}
	return t;
}
