// jolt_clothing SUBSTEPS: a garment as Jolt's skinned cloth, with backstops and tethers.
//
// After the scene, stdin has how far each node may stray, and then for each frame every node's place on the wearer. Each node has a
// joint of its own, so those places are exactly the ones that Sinew's skinning gives.
#include "jolt.hpp"
// That must come first.
#include <Jolt/Physics/SoftBody/SoftBodyCreationSettings.h>
#include <Jolt/Physics/SoftBody/SoftBodyMotionProperties.h>

#include <string>

// As in jolt.cpp. A backstop is a ball behind the node's place, of this radius in m.
constexpr float kSoftness = 0.25f, kBackstopRadius = 0.1f;

static Ref<SoftBodySharedSettings> describe(const Scene& scene, float compliance) {
  Ref<SoftBodySharedSettings> body = new SoftBodySharedSettings;
  for (const auto& node : scene.nodes) {
    const auto index = static_cast<uint32>(body->mVertices.size());
    float distance = 0;
    std::cin >> distance;
    body->mVertices.emplace_back(Float3(node.x, node.y, node.z), Float3(0, 0, 0), distance > 0 ? 1 / node.mass : 0);
    body->mInvBindMatrices.emplace_back(index, Mat44::sTranslation(-Vec3(node.x, node.y, node.z)));
    body->mSkinnedConstraints.emplace_back(index, distance, 0.0f, kBackstopRadius).mWeights[0] = {index, 1.0f};
  }
  for (const auto& face : scene.faces) body->AddFace({face[0], face[1], face[2]});
  using Settings = SoftBodySharedSettings;
  const Settings::VertexAttributes fabric(compliance, compliance, FLT_MAX, Settings::ELRAType::GeodesicDistance);
  body->CreateConstraints(&fabric, 1, Settings::EBendType::None);
  body->CalculateSkinnedConstraintNormals();
  body->Optimize();
  return body;
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  const Scene scene;
  const int substeps = std::stoi(arguments[1]);
  const float substep = kFrame / substeps, compliance = kSoftness * 2 * substep * substep / scene.nodes[0].mass;

  World world(16);
  SoftBodyCreationSettings settings(describe(scene, compliance), RVec3::sZero(), Quat::sIdentity(), kMoving);
  settings.mNumIterations = substeps;
  settings.mUpdatePosition = false;
  settings.mAllowSleeping = false;
  Body* body = world.physics.GetBodyInterface().CreateSoftBody(settings);
  world.physics.GetBodyInterface().AddBody(body->GetID(), EActivation::Activate);
  auto* motion = static_cast<SoftBodyMotionProperties*>(body->GetMotionProperties());

  std::vector<Float3> places(scene.frames * scene.nodes.size());
  for (auto& place : places) std::cin >> place.x >> place.y >> place.z;
  std::vector<Mat44> joints(scene.nodes.size());
  auto place = places.begin();
  const auto step = [&] {
    const bool is_first = place == places.begin();
    for (auto& joint : joints) joint = Mat44::sTranslation(Vec3(*place++));
    motion->SkinVertices(body->GetCenterOfMassTransform(), joints.data(), joints.size(), is_first, world.scratch);
    world.step();
  };
  scene.run(step, [&](size_t node) -> std::array<double, 3> {
    const Vec3 position = motion->GetVertex(node).mPosition;
    return {position[0], position[1], position[2]};
  });
}
