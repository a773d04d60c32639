//! Nearest neighbours and radius search, by tree and by brute force.

mod batches;
mod errors;
mod oracle;
mod radius;
mod ranking;
mod scales;
mod shapes;
mod sizes;

use clamber_algorithms::KnnMethod;

const METHODS: [KnnMethod; 2] = [KnnMethod::Tree, KnnMethod::BruteForce];
