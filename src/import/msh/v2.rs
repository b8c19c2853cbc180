//! The nodes and elements of versions 1 and 2, in which each element names its own physical group.

use super::contents::{Contents, read_group};
use super::element::ElementType;
use crate::error::Checked;
use crate::import::grid::Shape;
use crate::import::scalar::Scalar;
use crate::import::scanner::Scanner;

#[derive(PartialEq)]
struct Element {
    shape: Shape,
    nodes: Vec<u32>,
}

/// Adds a section's elements. Gmsh writes one that is in several groups once for each, in a row, which is no fault of the mesh.
struct Adder<'a> {
    contents: &'a mut Contents,
    last: Option<Element>,
    last_group: usize,
}

impl<'a> Adder<'a> {
    fn new(contents: &'a mut Contents) -> Self {
        Self { contents, last: None, last_group: 0 }
    }

    /// Reads the element's nodes.
    fn add(&mut self, scanner: &mut Scanner, kind: ElementType, group: usize) -> Checked {
        let element = Element { shape: kind.shape, nodes: self.contents.read_nodes(scanner, Scalar::INT, kind)? };
        if group == self.last_group || self.last.as_ref() != Some(&element) {
            self.contents.grid.add(element.shape, &element.nodes);
        }
        self.contents.add_to_group(group, element.shape, &element.nodes);
        self.last = Some(element);
        self.last_group = group;
        Ok(())
    }
}

/// That of a section, which is a line of text even in a binary file.
fn count(scanner: &mut Scanner, what: &str) -> Checked<usize> {
    let count = scanner.text_count(what)?;
    scanner.start_data();
    Ok(count)
}

/// `real` is the type of a coordinate.
fn node(scanner: &mut Scanner, real: Scalar, contents: &mut Contents) -> Checked {
    contents.read_tag(scanner, Scalar::INT)?;
    contents.add_position(scanner.point(real)?);
    Ok(())
}

pub fn nodes(scanner: &mut Scanner, real: Scalar, contents: &mut Contents) -> Checked {
    (0..count(scanner, "a count of nodes")?).try_for_each(|_| node(scanner, real, contents))
}

/// Each node also has its entity, and if that is a curve or a surface its place on it.
pub fn parametric_nodes(scanner: &mut Scanner, real: Scalar, contents: &mut Contents) -> Checked {
    for _ in 0..count(scanner, "a count of nodes")? {
        node(scanner, real, contents)?;
        let dimension = scanner.natural(Scalar::INT, "a dimension")?;
        scanner.number(Scalar::INT, "an entity's tag")?;
        scanner.skip_numbers(if dimension < 3 { dimension } else { 0 }, real, "a parametric coordinate")?;
    }
    Ok(())
}

pub fn elements(scanner: &mut Scanner, contents: &mut Contents) -> Checked {
    let mut adder = Adder::new(contents);
    let mut left = count(scanner, "a count of elements")?;
    while left > 0 {
        left -= match scanner.binary {
            Some(_) => binary_run(scanner, left, &mut adder)?,
            None => text_element(scanner, &mut adder).map(|()| 1)?,
        };
    }
    Ok(())
}

fn text_element(scanner: &mut Scanner, adder: &mut Adder) -> Checked {
    scanner.number(Scalar::INT, "an element's tag")?;
    let kind = ElementType::read(scanner)?;
    let tag_count = scanner.natural(Scalar::INT, "a count of tags")?;
    let group = group_among_tags(scanner, tag_count)?;
    adder.add(scanner, kind, group)
}

/// Reads up to `most` elements that share a type and a count of tags, and returns how many there were.
fn binary_run(scanner: &mut Scanner, most: usize, adder: &mut Adder) -> Checked<usize> {
    let kind = ElementType::read(scanner)?;
    let length = scanner.natural(Scalar::INT, "a count of elements")?;
    if length > most {
        return Err(scanner.fault(format!("a run has {length} elements, and the section has only {most} left")));
    }
    let tag_count = scanner.natural(Scalar::INT, "a count of tags")?;
    for _ in 0..length {
        scanner.number(Scalar::INT, "an element's tag")?;
        let group = group_among_tags(scanner, tag_count)?;
        adder.add(scanner, kind, group)?;
    }
    Ok(length)
}

/// The first of an element's tags is its physical group. The rest are its entity and partitions.
fn group_among_tags(scanner: &mut Scanner, count: usize) -> Checked<usize> {
    let group = if count > 0 { read_group(scanner)? } else { 0 };
    scanner.skip_numbers(count.saturating_sub(1), Scalar::INT, "a tag")?;
    Ok(group)
}

pub fn elements_of_version_1(scanner: &mut Scanner, contents: &mut Contents) -> Checked {
    let mut adder = Adder::new(contents);
    for _ in 0..count(scanner, "a count of elements")? {
        scanner.number(Scalar::INT, "an element's tag")?;
        let kind = ElementType::read(scanner)?;
        let group = group_among_tags(scanner, 2)?;
        let listed = scanner.natural(Scalar::INT, "a count of nodes")?;
        if listed != kind.node_count {
            return Err(scanner.fault(format!("an element of this type has {} nodes, not {listed}", kind.node_count)));
        }
        adder.add(scanner, kind, group)?;
    }
    Ok(())
}
