"""Simulates a small periodic box of water with OpenMM's OpenCL platform."""

import openmm
from openmm import app, unit

from digest import show


def main() -> None:
    field = app.ForceField("tip3p.xml")
    box = app.Modeller(app.Topology(), [])
    box.addSolvent(field, boxSize=openmm.Vec3(1.3, 1.3, 1.3))
    system = field.createSystem(
        box.topology, nonbondedMethod=app.PME, nonbondedCutoff=0.6
    )
    integrator = openmm.LangevinMiddleIntegrator(300, 1, 0.002)
    integrator.setRandomNumberSeed(1)
    context = openmm.Context(
        system, integrator, openmm.Platform.getPlatformByName("OpenCL")
    )
    context.setPositions(box.positions)
    integrator.step(5)
    state = context.getState(getPositions=True, getEnergy=True)
    show("positions", state.getPositions(asNumpy=True).value_in_unit(unit.nanometer))
    show("energy", state.getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole))


if __name__ == "__main__":
    main()
