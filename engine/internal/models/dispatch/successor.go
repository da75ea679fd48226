package dispatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"triad/adapters"
	"triad/engine/internal/settings/config"
)

// quotaRecheck is how long a model stays passed over for want of quota, since its user may turn billing on.
const quotaRecheck = 24 * time.Hour

// succession says which model answers for a default one that cannot be had. It is stored.
type succession struct {
	ModelID string             `json:"modelId"`
	Cause   adapters.ErrorKind `json:"cause"`
	Since   time.Time          `json:"since"`
}

// rememberedTarget returns the model that was asked for, or the one that took its place in an earlier call.
func (x *exchange) rememberedTarget() (config.Target, error) {
	known, err := recall[succession](x.Dispatcher, aboutSuccessor, x.asked)
	lapsed := known.Cause == adapters.NoAccess && x.now().Sub(known.Since) > quotaRecheck
	if err != nil || known.ModelID == "" || lapsed {
		return x.asked, err
	}
	for _, next := range x.account.Config.Successors(x.asked, false) {
		if next.ID == known.ModelID {
			x.succession = known
			return next, nil
		}
	}
	return x.asked, nil
}

// successor returns the next model to try, when one that triad chose is gone or closed to this key.
func (x *exchange) successor(ctx context.Context, failure *adapters.Error) (next config.Target, ok bool) {
	if failure.Kind != adapters.NotFound && failure.Kind != adapters.NoAccess {
		return next, false
	}
	x.refused = append(x.refused, x.target.ID)
	candidates := slices.DeleteFunc(x.account.Config.Successors(x.asked, failure.Kind == adapters.NoAccess),
		func(t config.Target) bool { return slices.Contains(x.refused, t.ID) })
	if len(candidates) == 0 {
		return next, false
	}
	// Without a list, asking each in turn finds the same out, and a refusal costs nothing.
	listed, _ := List(ctx, x.Configs, x.target)
	offered := func(t config.Target) bool { return len(listed) == 0 || IsListed(listed, t.Name) }
	i := slices.IndexFunc(candidates, offered)
	if i < 0 {
		return next, false
	}
	x.succession = succession{candidates[i].ID, failure.Kind, x.now()}
	return candidates[i], true
}

func (x *exchange) successionWarning() string {
	switch {
	case x.succession.ModelID == "":
		return ""
	case x.succession.Cause == adapters.NoAccess:
		return fmt.Sprintf("the key has no quota for the default model %q, so %q answered in its place",
			x.asked.ID, x.target.ID)
	}
	return fmt.Sprintf("the default model %q is gone from endpoint %q, so %q answered in its place",
		x.asked.ID, x.asked.EndpointID, x.target.ID)
}
