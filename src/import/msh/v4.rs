//! The sections of version 4.1. Nodes and elements come in a block for each entity (a point, curve, surface or volume of the
//! geometry), and it is entities that are in physical groups. `size` is the type of the file's counts and of its nodes' tags.

use super::contents::{Contents, Key, read_group};
use super::element::ElementType;
use crate::error::Checked;
use crate::import::scalar::Scalar;
use crate::import::scanner::Scanner;

/// Of one entity. Each takes a copy of its vertices.
const MOST_GROUPS: usize = 64;

pub fn entities(scanner: &mut Scanner, size: Scalar, contents: &mut Contents) -> Checked {
    for (dimension, count) in entity_counts(scanner, size)?.into_iter().enumerate() {
        for _ in 0..count {
            let tag = scanner.natural(Scalar::INT, "an entity's tag")?;
            contents.groups_of_entity.insert(Key { dimension, tag }, groups(scanner, size, dimension)?);
        }
    }
    Ok(())
}

/// The pieces that partitioning cuts entities into, which then hold the elements in their place.
pub fn partitions(scanner: &mut Scanner, size: Scalar, contents: &mut Contents) -> Checked {
    scanner.number(size, "a count of partitions")?;
    for _ in 0..scanner.natural(size, "a count of ghost entities")? {
        scanner.skip_numbers(2, Scalar::INT, "a ghost entity")?;
    }
    for (dimension, count) in entity_counts(scanner, size)?.into_iter().enumerate() {
        for _ in 0..count {
            let tag = scanner.natural(Scalar::INT, "an entity's tag")?;
            let parent_dimension = scanner.number(Scalar::INT, "a dimension")?;
            scanner.number(Scalar::INT, "an entity's tag")?;
            skip_list(scanner, size, "a partition")?;
            let groups = groups(scanner, size, dimension)?;
            // A wall between partitions is in no group, and its volume's tags would mean other groups in its dimension.
            if parent_dimension == dimension as f64 {
                contents.groups_of_entity.insert(Key { dimension, tag }, groups);
            }
        }
    }
    Ok(())
}

/// By dimension.
fn entity_counts(scanner: &mut Scanner, size: Scalar) -> Checked<Vec<usize>> {
    (0..4).map(|_| scanner.natural(size, "a count of entities")).collect()
}

/// Reads the rest of an entity, and returns the tags of its physical groups.
fn groups(scanner: &mut Scanner, size: Scalar, dimension: usize) -> Checked<Vec<usize>> {
    let is_point = dimension == 0;
    scanner.skip_numbers(if is_point { 3 } else { 6 }, Scalar::DOUBLE, "a coordinate of an entity")?;
    let count = scanner.natural(size, "a count of groups")?;
    if count > MOST_GROUPS {
        return Err(scanner.fault(format!("an entity is in more than {MOST_GROUPS} physical groups")));
    }
    let groups = (0..count).map(|_| read_group(scanner)).collect::<Checked<_>>()?;
    if !is_point {
        skip_list(scanner, size, "a bounding entity")?;
    }
    Ok(groups)
}

fn skip_list(scanner: &mut Scanner, size: Scalar, item: &str) -> Checked {
    let length = scanner.natural(size, "the length of a list")?;
    scanner.skip_numbers(length, Scalar::INT, item)
}

/// Reads the start of a section. Its total and its range of tags are not needed.
fn block_count(scanner: &mut Scanner, size: Scalar) -> Checked<usize> {
    let count = scanner.natural(size, "a count of blocks")?;
    scanner.skip_numbers(3, size, "a total or a range of tags")?;
    Ok(count)
}

fn entity_of_block(scanner: &mut Scanner) -> Checked<Key> {
    let dimension = scanner.natural(Scalar::INT, "a dimension")?;
    Ok(Key { dimension, tag: scanner.natural(Scalar::INT, "an entity's tag")? })
}

pub fn nodes(scanner: &mut Scanner, size: Scalar, contents: &mut Contents) -> Checked {
    for _ in 0..block_count(scanner, size)? {
        let entity = entity_of_block(scanner)?;
        let is_parametric = scanner.natural(Scalar::INT, "1 for parametric nodes, or 0")? != 0;
        let parameter_count = if is_parametric { entity.dimension } else { 0 };
        let count = scanner.natural(size, "a count of nodes")?;
        (0..count).try_for_each(|_| contents.read_tag(scanner, size))?;
        for _ in 0..count {
            contents.add_position(scanner.point(Scalar::DOUBLE)?);
            scanner.skip_numbers(parameter_count, Scalar::DOUBLE, "a parametric coordinate")?;
        }
    }
    Ok(())
}

pub fn elements(scanner: &mut Scanner, size: Scalar, contents: &mut Contents) -> Checked {
    for _ in 0..block_count(scanner, size)? {
        let groups = contents.groups_of_entity.get(&entity_of_block(scanner)?).cloned().unwrap_or_default();
        let kind = ElementType::read(scanner)?;
        for _ in 0..scanner.natural(size, "a count of elements")? {
            scanner.number(size, "an element's tag")?;
            let nodes = contents.read_nodes(scanner, size, kind)?;
            contents.grid.add(kind.shape, &nodes);
            groups.iter().for_each(|&group| contents.add_to_group(group, kind.shape, &nodes));
        }
    }
    Ok(())
}
