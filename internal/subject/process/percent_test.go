package process

import "testing"

func TestVariablesForWindows(t *testing.T) {
	got := inPercentSigns("serve -p $PORT --url :${PORT}/x $PORTS $env:A $1", []string{"PORT=3000"})
	if want := "serve -p %PORT% --url :%PORT%/x $PORTS $env:A $1"; got != want {
		t.Errorf("%s, want %s", got, want)
	}
}
