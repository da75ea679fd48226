package pipeline_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"triad/engine/api"
	"triad/engine/internal/testkit"
	"triad/engine/internal/work/review/reviewtest"
)

func TestADraftThatIsCutOffLeavesItsOutputFileForTheRetry(t *testing.T) {
	t.Parallel()
	const layers = "layers: [{id: draft, kind: execute, model: cheap, params: {maxTokens: 100}}]\n"
	script := reviewtest.InTurn(reviewtest.Lines{"cheap": {reviewtest.CutOff, reviewtest.CutOff, "whole"}})
	k := testkit.New(t, testkit.Models+layers, script)
	args := testkit.Args{"task": "Write.", "outputFile": "out.txt"}
	cut := testkit.Result[api.PipelineResult](k, "tri_run", args)
	k.Contains(fmt.Sprint(cut.Warnings), "needs more than 200 tokens", "maxTokens to 400", "out.txt was not written")
	if _, err := os.Stat(filepath.Join(k.Workspace, "out.txt")); err == nil || filepath.Base(cut.ProductFile) != "product.md" {
		t.Errorf("the product is in %s, want it only in the run's folder", cut.ProductFile)
	}
	k.Call("tri_run", args)
	k.Contains(k.Read("out.txt"), "whole")
}
