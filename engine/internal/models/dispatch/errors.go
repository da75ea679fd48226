package dispatch

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"triad/adapters"
	"triad/engine/internal/fault"
	"triad/engine/internal/settings/catalog"
	"triad/engine/internal/settings/config"
)

// Pause is an error that time or a higher cap mends. The run keeps its work and can be resumed.
type Pause struct {
	RetryAt *time.Time
	Cause   error
}

func (p *Pause) Error() string { return p.Cause.Error() }
func (p *Pause) Unwrap() error { return p.Cause }

// IsProviderError reports whether a provider failed in one of the given ways, or in any way when none
// is given. A cancellation, a cap and a storage failure are not the provider's doing.
func IsProviderError(err error, kinds ...adapters.ErrorKind) bool {
	failure, ok := errors.AsType[*adapters.Error](err)
	return ok && failure.Kind != adapters.Cancelled && (len(kinds) == 0 || slices.Contains(kinds, failure.Kind))
}

// IsOutage reports whether the model cannot be had now, whatever is asked of it.
func IsOutage(err error) bool {
	return IsProviderError(err, adapters.Unavailable, adapters.Timeout, adapters.OutOfMoney, adapters.NoAccess,
		adapters.RateLimit)
}

// explain names the model that failed and adds what the user can do about it.
func explain(target config.Target, failure *adapters.Error) error {
	return fault.New(fault.Kind(failure.Kind), "model %q: %w%s", target.ID, failure, remedy(target, failure))
}

// remedy adds what an adapter cannot know: the endpoint's id, and triad's commands.
func remedy(target config.Target, failure *adapters.Error) string {
	switch {
	case target.Program != nil:
		return "" // Its failure already names the program's own command.
	case failure.Kind == adapters.Auth:
		return fmt.Sprintf(" (store a working key with `triad key set %s`)%s", target.EndpointID, siblingAdvice(target))
	// Z.ai and Zhipu answer so to a key of their other service.
	case failure.Kind == adapters.OutOfMoney && strings.Contains(failure.Message, "1113"):
		return siblingAdvice(target)
	case failure.Kind == adapters.NotFound:
		return fmt.Sprintf(" (`triad models %s` lists its models)", target.EndpointID)
	default:
		return ""
	}
}

// siblingAdvice names the vendor's other service, whose keys people keep in the same variable.
func siblingAdvice(target config.Target) string {
	preset, _ := catalog.Lookup(target.Endpoint.Vendor)
	sibling, ok := catalog.Lookup(preset.Sibling)
	if !ok {
		return ""
	}
	return fmt.Sprintf(". A key for %s belongs to the preset %s: run `triad key set %[2]s`, or move it to %s",
		sibling.BaseURL, sibling.ID, sibling.EnvKey)
}
