package agent

const maxShells = 20
