package play

import "github.com/sursa-sim/sursa-sim/internal/signature"

// rotatedSecret returns a secret that is new to the trial and to the receiver. Trials
// share them, since every record must be searched for each secret that was ever used.
func (p *Player) rotatedSecret(step activeStep) *signature.Secret {
	if step.trial.rotations == len(p.spareSecrets) {
		p.spareSecrets = append(p.spareSecrets, signature.Generate())
	}
	step.trial.rotations++
	return p.spareSecrets[step.trial.rotations-1]
}
