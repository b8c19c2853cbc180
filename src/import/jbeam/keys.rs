//! The one table of JBeam's sections and keys. Whatever a loaded part has that is not here is named in a warning.
//!
//! In its words, `{a,b}` stands for either, and `*` for any letters.

use std::collections::HashSet;

use super::parts::Part;
use super::syntax::{Scalar, Value};
use super::table::{Given, bare};
use crate::import::notes::Notes;

struct Section {
    name: &'static str,
    used: &'static [&'static str],
    /// Those that change only looks, sounds, heat or the game's menus.
    inert: &'static str,
}

const ANY_ROW: &str = "disable optional scale*";
const PLACE: &str = "node{Rotate,Offset,Move}{,1,2,3,4,5,6,7,8,9}";
const NODE: &str = "nodeWeight frictionCoef collision staticCollision fixed group rotatorGroup engineGroup";
const BEAM: &str = "name beam{Type,Spring,Damp,Deform,Strength,Precompression,PrecompressionTime} precompressionRange \
    breakGroup breakGroupType deformLimit{,Expansion} beam{Long,Short}Bound {long,short}BoundRange beamLongExtent boundZone \
    beamLimit{Spring,Damp,DampRebound} beamDamp{Rebound,Fast,ReboundFast,VelocitySplit,VelocitySplitRebound} \
    {spring,damp}Expansion transitionZone pressure pressurePSI surface volumeCoef";
const TORSION: &str = "id{1,2,3,4} spring damp deform strength precompression{Angle,Time}";
const HYDRO: &str = "factor extentFactor {in,out}{Limit,Extent,Rate} input{Source,Factor,Center,InLimit,OutLimit}";
const FACE: &str = "id{1,2,3,4} triangleType pressureGroup pressure pressurePSI";
const WHEEL: &str = "name node{1,2,Arm} wheelDir brakeTorque parkingTorque";

const INERT_NODE: &str = "nodeMaterial isExhaust afterFire* exhaustAudio* importElectrics importInputs chemEnergy burnRate \
    flashPoint smokePoint specHeat selfIgnitionCoef vaporPoint containerBeam baseTemp conductionRadius";
const INERT_BEAM: &str = "deformGroup deformationTriggerRatio disable{Mesh,Triangle}Breaking isExhaust containerBeam soundFile \
    {color,attack,volume,decay,noise,pitch}Factor maxStress highlight steeringWheelLock lockDegrees";
const INERT_WHEEL: &str = "group hubGroup hubcapGroup {node,hubNode,hubcapNode}Material deformGroup disable*Breaking speedo \
    propulsed squealCoef* steerAxis{Up,Down} brake{Diameter,Mass,Type,VentingCoef,Spring} {rotor,pad}Material heatCoef* \
    tireSoundVolumeCoef useDefaultBrakeInput";

#[rustfmt::skip]
const SECTIONS: &[Section] = &[
    Section { name: "slots{,2}", used: &["type name default variables", PLACE], inert: "description coreSlot allowTypes denyTypes" },
    Section { name: "variables", used: &["name default min max"], inert: "type unit category subCategory title description *Dis hideInUI" },
    Section {
        name: "nodes",
        used: &["id pos{X,Y,Z} tag coupler{Tag,Radius,StartRadius,Strength,LatchSpeed,Weld}", NODE, PLACE],
        inert: INERT_NODE,
    },
    Section { name: "camerasInternal", used: &["type x y z id{1,2,3,4,5,6,7,8}", NODE, BEAM, PLACE], inert: "fov id{Ref,Back,Up,Cam} rightHand* off" },
    Section { name: "beams", used: &["id{1,2,3}", BEAM], inert: INERT_BEAM },
    Section { name: "hydros", used: &["id{1,2}", BEAM, HYDRO], inert: INERT_BEAM },
    Section { name: "torsionbars", used: &[TORSION], inert: "name" },
    Section { name: "torsionHydros", used: &[TORSION, HYDRO], inert: "name steeringWheelLock" },
    Section { name: "thrusters", used: &["id{1,2} factor thrustLimit control"], inert: "" },
    Section { name: "{triangles,quads}", used: &[FACE], inert: "group groundModel" },
    Section { name: "rails", used: &["links looped capped"], inert: "" },
    Section { name: "slidenodes", used: &["id railName attached spring tolerance strength"], inert: "fixToRail" },
    Section {
        name: "pressureWheels",
        used: &[WHEEL, NODE, BEAM, "numRays node{S,Stabilizer} wheelOffset hasTire radius tireWidth hub{Radius,Width} \
            {hub,hubcap}{NodeWeight,FrictionCoef,Collision} hubcap{Radius,Width,Offset,CenterNodeWeight,BreakGroup} \
            enable{Hubcaps,ExtraHubcapBeams,TireLbeams,TreadReinfBeams} enableTire{,Side,Periphery}ReinfBeams \
            hub{,Side,Reinf,Tread,Periphery,Stabilizer,cap,capAttach,capSupport}Beam{Spring,Damp,Deform,Strength} \
            wheel{Side,SideReinf,Reinf,Tread,TreadReinf,Periphery,PeripheryReinf}Beam{Spring,Damp,Deform,Strength,Precompression} \
            wheelSide{,Reinf}{BeamSpringExpansion,BeamDampExpansion,TransitionZone}"],
        inert: INERT_WHEEL,
    },
    Section { name: "rotators", used: &[WHEEL, "group rotatorGroup"], inert: INERT_WHEEL },
    Section {
        name: "powertrain",
        used: &["type name inputName inputIndex connectedWheel outputPortOverride gearRatio{,s} {min,max}GearRatio gearChangeTime \
            friction dynamicFriction torqueLossCoef additionalEngineInertia diffType diffTorqueSplit lockTorque viscousCoef \
            lsd{Preload,LockCoef} torque torqueMod* idleRPM maxRPM revLimiterRPM inertia engineBrakeTorque"],
        inert: "ui* electricsName defaultVirtualInertia *Node *Nodes *{s,S}ound* *Sample* *Volume* *{a,A}fterFire* particulates \
            burnEfficiency electricalEfficiency energyStorage requiredEnergyType starter* idleRPM{Roughness,Start*} hasRevLimiter \
            revLimiter{Type,CutTime,*Drop} thermalsEnabled engineBlock* radiator* coolant* thermostat* oilVolume clutchMass \
            gearWhine* gearGrind* deformGroups* canDisconnect",
    },
    Section {
        name: "energyStorage",
        used: &["type name fuel {fuel,startingFuel}Capacity fuelLiquidDensity"],
        inert: "energy{Type,Density} {battery,starting}Capacity capacity",
    },
    Section { name: "vehicleController", used: &["highShiftUpRPM transmissionGearChangeDelay"], inert: "automaticModes shiftLogicName motorNames" },
    // These are the names of scripts.
    Section { name: "controller", used: &["advancedCouplerControl vehicleController"], inert: "lightbar beaconSpin gauges* sound* *Display* *Navigator*" },
    Section { name: "advancedCouplerControl", used: &["couplerNodes"], inert: "groupType *{s,S}ound*" },
];

/// Sections and keys of a part that change only looks, sounds or the game's menus.
const INERT: &str = "information slotType flexbodies props glowMap skinName globalSkin licenseplateFormat refNodes mirrors \
    camera{External,Chase,sRelative} sound* triggers{,2} triggerEventLinks{,2} events actionsEnabled input";

/// Whether a word fits one pattern.
fn fits(pattern: &str, word: &str) -> bool {
    let Some(at) = pattern.find(['{', '*']) else { return pattern == word };
    let (Some(word), special) = (word.strip_prefix(&pattern[..at]), &pattern[at..]) else { return false };
    match special.strip_prefix('{').and_then(|rest| rest.split_once('}')) {
        Some((choices, rest)) => choices.split(',').any(|choice| fits(&format!("{choice}{rest}"), word)),
        None => word.char_indices().map(|(at, _)| at).chain([word.len()]).any(|at| fits(&special[1..], &word[at..])),
    }
}

fn is_among(patterns: &str, word: &str) -> bool {
    /// No key of the game's is longer, and matching takes time.
    const LONGEST: usize = 64;
    word.len() <= LONGEST && patterns.split_whitespace().any(|pattern| fits(pattern, word))
}

impl Section {
    fn named(name: &str) -> Option<&'static Self> {
        SECTIONS.iter().find(|section| is_among(section.name, name))
    }

    fn knows(&self, key: &str) -> bool {
        self.used.iter().chain([&self.inert, &ANY_ROW]).any(|patterns| is_among(patterns, key))
    }
}

/// Whether a value asks for anything.
fn is_set(given: Given) -> bool {
    match &given.item.value {
        Value::List(items) => !items.is_empty(),
        value => !given.item.is_blank() && !matches!(value, Value::Scalar(Scalar::Truth(false))),
    }
}

/// The rows of a table, without its header and its modifiers.
fn rows(table: Given) -> impl Iterator<Item = Given> {
    table.one_or_many().filter(|row| !row.item.items().is_empty()).skip(1)
}

/// The keys that a section states: in its dictionaries, or as columns of its rows.
fn stated<'a>(name: &str, section: Given<'a>) -> Vec<(&'a str, Given<'a>)> {
    if name == "controller" {
        return rows(section).filter_map(|row| Some((row.item.items()[0].text()?, row))).collect();
    } else if name == "rails" {
        return section.entries().flat_map(|(_, rail)| rail.entries()).collect();
    }
    let header =
        section.one_or_many().find(|row| !row.item.items().is_empty()).filter(|_| rows(section).next().is_some());
    let columns =
        header.into_iter().flat_map(Given::one_or_many).filter_map(|cell| Some((bare(cell.item.text()?), cell)));
    let dictionaries = section.one_or_many().flat_map(Given::one_or_many).flat_map(Given::entries);
    columns.chain(dictionaries).collect()
}

/// Each name that a row of these tables gives to a dictionary of its own, with the section that has that one's keys.
fn named_dictionaries<'a>(parts: &'a [Part<'a>]) -> Vec<(&'a str, &'a str)> {
    let mut named = Vec::new();
    for (part, table) in
        parts.iter().flat_map(|part| ["powertrain", "energyStorage", "controller"].map(|table| (part, table)))
    {
        for cells in Given::of(part).get(table).into_iter().flat_map(rows).map(|row| row.item.items()) {
            let name = cells.get(1).and_then(|cell| cell.get("name").unwrap_or(cell).text());
            named.extend(name.zip(if table == "controller" { cells[0].text() } else { Some(table) }));
        }
    }
    named.sort_unstable();
    named
}

/// Of a script that is used, only its own dictionary is read, and not the options in its row.
fn audit_script_options(table: Given, notes: &mut Notes) {
    for row in rows(table) {
        let Some(script) = row.item.items()[0].text().and_then(Section::named) else { continue };
        for (key, given) in row.one_or_many().flat_map(Given::entries).filter(|&(_, given)| is_set(given)) {
            if key != "name" && !is_among(script.inert, key) {
                notes.unused(given.line(), key, "options of controllers");
            }
        }
    }
}

/// Warns of whatever these parts have that is neither used nor inert.
pub fn audit<'a>(parts: &'a [Part<'a>], notes: &mut Notes) {
    let (named, mut seen) = (named_dictionaries(parts), HashSet::new());
    let is_default = |key: &str| SECTIONS.iter().any(|section| section.knows(key));
    for (name, given) in parts.iter().flat_map(|part| Given::of(part).entries()).filter(|&(_, given)| is_set(given)) {
        if is_among(INERT, name) {
            continue;
        }
        if matches!(given.item.value, Value::Scalar(_)) {
            if seen.insert(("", name)) && !is_default(name) {
                notes.unused(given.line(), name, "keys of a part");
            }
            continue;
        }
        let kind = named.binary_search_by_key(&name, |&(name, _)| name).map_or(name, |found| named[found].1);
        let Some(section) = Section::named(kind) else {
            // A script's settings are named with the script.
            if kind == name && (rows(given).next().is_some() || !given.item.entries().is_empty()) {
                notes.unused(given.line(), name, "sections");
            }
            continue;
        };
        if kind == "controller" {
            audit_script_options(given, notes);
        }
        for (key, given) in
            stated(name, given).into_iter().filter(|&(key, given)| is_set(given) && seen.insert((kind, key)))
        {
            let key = key.trim_start_matches(['$', '+', '*', '<', '>']);
            if !(section.knows(key) || kind.starts_with("slots") && is_default(key)) {
                let what = if kind == "controller" { "controllers".into() } else { format!("keys of `{kind}`") };
                notes.unused(given.line(), key, &what);
            }
        }
    }
}
