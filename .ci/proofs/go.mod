module proofs

go 1.18
