// jolt_rods SUBSTEPS DRAG INERTIA: strands as Jolt's Cosserat rods. Links that share a node are bent and twisted alike, and a pin has no mass.
#include "jolt.hpp"
// That must come first.
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>

#include <algorithm>
#include <string>

static Ref<SoftBodySharedSettings> describe(const Scene& scene, float inertia) {
  Ref<SoftBodySharedSettings> body = new SoftBodySharedSettings;
  for (const auto& node : scene.nodes) {
    body->mVertices.emplace_back(Float3(node.x, node.y, node.z), Float3(0, 0, 0), node.mass > 0 ? 1 / node.mass : 0);
  }
  // Jolt measures half of the angle between two rods.
  const float compliance = 1 / (4 * scene.bending);
  for (uint32 link = 0; link < scene.links.size(); ++link) {
    body->mRodStretchShearConstraints.emplace_back(scene.links[link][0], scene.links[link][1]);
    if (link > 0 && scene.links[link - 1][1] == scene.links[link][0]) {
      body->mRodBendTwistConstraints.emplace_back(link - 1, link, compliance);
    }
  }
  body->CalculateRodProperties();
  // Jolt gives a rod a moment of inertia as if it were a metre long. `inertia` multiplies the true one, m L² / 12.
  for (auto& rod : body->mRodStretchShearConstraints) {
    const auto &a = scene.nodes[rod.mVertex[0]], &b = scene.nodes[rod.mVertex[1]];
    const float mass = std::max(a.mass, b.mass);
    rod.mInvMass = mass > 0 ? 3 / (inertia * mass * rod.mLength * rod.mLength) : 0;
  }
  body->Optimize();
  return body;
}

int main(int count, char** arguments) {
  if (count != 4) return 2;
  const Scene scene;
  World world(16);
  SoftBodyCreationSettings settings(describe(scene, std::stof(arguments[3])), RVec3::sZero(), Quat::sIdentity(), kMoving);
  settings.mNumIterations = std::stoi(arguments[1]);
  settings.mLinearDamping = std::stof(arguments[2]);
  settings.mUpdatePosition = false;
  settings.mAllowSleeping = false;
  Body* body = world.physics.GetBodyInterface().CreateSoftBody(settings);
  world.physics.GetBodyInterface().AddBody(body->GetID(), EActivation::Activate);
  const auto* motion = static_cast<SoftBodyMotionProperties*>(body->GetMotionProperties());

  scene.run([&] { world.step(); }, [&](size_t node) -> std::array<double, 3> {
    const Vec3 position = motion->GetVertex(node).mPosition;
    return {position[0], position[1], position[2]};
  });
}
