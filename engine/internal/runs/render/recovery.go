package render

import "triad/engine/api"

// AppliedAdvice is api.AppliedAdvice.
const AppliedAdvice = api.AppliedAdvice
